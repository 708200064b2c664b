"""The blocks that one would write without this project, on the same weights."""

import warnings

import numpy as np
import pmt
import torch
from gnuradio import gr
from torch.jit._freeze import freeze
from torch.jit._trace import trace

from paralimr import load_model
from paralimr.telemetry import import_onnxruntime
from paralimr.windows import as_planes
from paralimr_training import recipes
from paralimr_training.export.folding import folded_classifier
from paralimr_training.network.paralimr_network import Network
from paralimr_training.state.learning_state import state_of

KEY = pmt.intern("modulation")


class Baseline(gr.sync_block):
    """Copies its input, runs `logits` on each call's windows, and tags where the label changes."""

    def __init__(self, logits, window, call_samples):
        gr.sync_block.__init__(self, "baseline", [np.complex64], [np.complex64])
        self.logits, self.window, self.last = logits, window, -1
        self.labels = [pmt.intern(str(number)) for number in range(32)]
        self.set_output_multiple(call_samples)
        self.set_max_noutput_items(call_samples)

    def work(self, input_items, output_items):
        samples = output_items[0]
        samples[:] = input_items[0][: len(samples)]
        choices = self.logits(as_planes(samples.reshape(-1, self.window))).argmax(axis=1)
        for row in np.flatnonzero(np.diff(choices, prepend=self.last)).tolist():
            offset = self.nitems_written(0) + row * self.window
            self.add_item_tag(0, offset, KEY, self.labels[choices[row]])
        self.last = choices[-1]
        return len(samples)


def float_classifier(name):
    if name == "paper":  # untrained, as only its speed is wanted
        return folded_classifier(Network(recipes.paper().architecture(128), 11))
    return folded_classifier(state_of(load_model(name)).network)


def torchscript(classifier, window, threads, one_by_one=False):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        module = freeze(trace(classifier, torch.ones(2, 2, window)))

    @torch.inference_mode()
    def logits(windows):
        torch.set_num_threads(threads)  # on the scheduler's thread, where it counts
        batch = torch.from_numpy(np.ascontiguousarray(windows))
        return torch.cat(
            [module(part) for part in batch.split(1 if one_by_one else len(batch))]
        ).numpy()

    return logits


def onnx_runtime(graph, _window, threads):
    runtime = import_onnxruntime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    session = runtime.InferenceSession(graph, options)
    return lambda windows: session.run(None, {"iq": np.ascontiguousarray(windows)})[0]
