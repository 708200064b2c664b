"""The network cut down to what inference needs."""

import copy

from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from paralimr_training.network.filter_bank import FilterBank
from paralimr_training.network.paralimr_network import Network


class Classifier(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.encoder = copy.deepcopy(network.encoder)
        self.head = copy.deepcopy(network.head)

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(self.encoder(windows)[0])


def folded_classifier(network: Network) -> Classifier:
    """A copy on the CPU, without the decoder and with batch norms folded into convolutions."""
    classifier = Classifier(network).cpu().eval().requires_grad_(False)
    for layers in [] if network.architecture.own_encoder else list(classifier.modules()):
        if isinstance(layers, FilterBank):
            layers.fold_norms()
        if isinstance(layers, nn.Sequential) and len(layers) == 2:
            first, last = layers
            if isinstance(first, nn.Conv2d) and isinstance(last, nn.BatchNorm2d):
                layers[0] = fuse_conv_bn_eval(first, last)
                del layers[1]
    return classifier
