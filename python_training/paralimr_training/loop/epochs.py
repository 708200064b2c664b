"""The loop: epochs of batches, with a checkpoint after each."""

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from paralimr import ParalimrError
from paralimr_training.loop import checkpoint, processes
from paralimr_training.loop.cuda_graph import Replayed
from paralimr_training.loop.muon import Muon
from paralimr_training.loop.turns import pass_turn
from paralimr_training.method import losses
from paralimr_training.method.batches import Batch, BatchMaker
from paralimr_training.method.objective import Objective
from paralimr_training.network.paralimr_network import Network
from paralimr_training.progress import progress_bar
from paralimr_training.recipes import Recipe

OnEpoch = Callable[[int, dict[str, float]], None]
SAMPLES_MADE_AT_ONCE = {"cpu": 1 << 16, "cuda": 1 << 23}
"""Varying a small batch costs more in calls than in arithmetic, so several are made together."""
STEPS_PER_TURN = 4


def seed_everything(*key: int) -> None:
    """Each epoch has its own seed, so a resumed run needs no generator state."""
    torch.manual_seed(int(np.random.SeedSequence(key).generate_state(1)[0]))


def learning_rate_factor(schedule: str, progress: float) -> float:
    if schedule == "step":
        return 1.0 if progress < 50 / 80 else 0.1
    warm_up = 0.15
    if progress < warm_up:
        return 0.04 + 0.96 * progress / warm_up
    return (1 + math.cos(math.pi * (progress - warm_up) / (1 - warm_up))) / 2


def train_epochs(
    objective: Objective,
    *,
    stage: int,
    seed: int,
    checkpoint_path: Path | None,
    title: str,
    on_epoch: OnEpoch,
) -> None:
    """Train the objective's network in place, going on from the checkpoint if there is one."""
    network, pool, recipe = objective.network, objective.batches.pool, objective.recipe
    device, first_stage = pool.labels.device, stage == 1
    batch_size = min(recipe.batch_size, pool.draws_per_shard)
    if batch_size < 2 * processes.size():
        raise ParalimrError(
            f"{processes.size()} processes need a batch_size of twice as many or more"
        )
    batches = pool.draws_per_shard // batch_size * pool.shard_count
    epochs = max(recipe.epochs, -(-recipe.min_steps // batches))
    peak_rate = recipe.learning_rate if first_stage else recipe.later_learning_rate

    rate, encoder_rate, alpha, loss_sum = (torch.zeros((), device=device) for _ in range(4))
    optimizer = _optimizer(network, recipe, rate, encoder_rate, first_stage)

    done = checkpoint.restore(checkpoint_path, network, optimizer) if checkpoint_path else 0
    loss_of = processes.in_step(objective)

    def step(*batch: Tensor) -> None:
        optimizer.zero_grad()
        loss = loss_of(Batch(*batch), alpha)
        loss.backward()
        optimizer.step()
        loss_sum.add_(loss.detach())

    run_step: Callable[..., None] = step
    if device.type == "cuda":
        torch.backends.cudnn.deterministic = True
        run_step = Replayed(step, device) if processes.size() == 1 else step
    network.train()
    network.encoder.train(first_stage or not recipe.freeze_statistics)
    with progress_bar(title, total=epochs * batches, completed=done * batches) as advance:
        for epoch in range(done, epochs):
            started = time.perf_counter()
            alpha.fill_(recipe.reconstruction_weight * losses.alpha(epoch, epochs, first_stage))
            loss_sum.zero_()
            own_batches = _batches(objective.batches, batch_size, (seed, stage), epoch)
            for number, batch in enumerate(own_batches):
                progress = (epoch * batches + number) / (epochs * batches)
                rate.fill_(peak_rate * learning_rate_factor(recipe.schedule, progress))
                torch.mul(rate, 1 if first_stage else recipe.encoder_rate, out=encoder_rate)
                run_step(*batch)
                advance(1, None)
                if number % STEPS_PER_TURN == 0:
                    pass_turn()
            processes.average([loss_sum, *network.buffers()])
            mean_loss = loss_sum.item() / batches
            if not math.isfinite(mean_loss):
                raise ParalimrError(f"training diverged in epoch {epoch + 1}; lower learning_rate")
            advance(0, f"epoch {epoch + 1}/{epochs}, loss {mean_loss:.3f}")
            on_epoch(epoch, {"loss": mean_loss, "seconds": time.perf_counter() - started})
            if checkpoint_path:
                checkpoint.save(checkpoint_path, network, optimizer, epoch + 1)
    network.zero_grad()
    network.eval()


def _batches(
    maker: BatchMaker, batch_size: int, key: tuple[int, int], epoch: int
) -> Iterator[tuple[Tensor, ...]]:
    """This process's part of each batch of an epoch."""
    pool, recipe, own_size = maker.pool, maker.recipe, batch_size // processes.size()
    device, rank = pool.labels.device, processes.rank()
    at_once = max(1, SAMPLES_MADE_AT_ONCE[device.type] // (own_size * pool.windows.shape[2]))
    for turn in range(epoch * pool.shard_count, (epoch + 1) * pool.shard_count):
        pool.load_shard(turn)
        seed_everything(*key, turn + 1)
        order = pool.shuffled_rows(recipe.balance, recipe.low_snr_emphasis).to(device)
        if rank:  # the same order, but its own augmentation
            seed_everything(*key, turn + 1, rank)
        whole = order.unfold(0, batch_size, batch_size)
        for rows in whole[:, rank * own_size :][:, :own_size].split(at_once):
            yield from zip(
                *(part.split(own_size) for part in maker.made(rows.flatten())), strict=True
            )


def _optimizer(
    network: Network,
    recipe: Recipe,
    rate: Tensor,
    encoder_rate: Tensor,
    first_stage: bool,
) -> torch.optim.Optimizer:
    """AdamW and Muon decay no bias or norm; the paper's SGD decays everything."""
    decay = recipe.weight_decay if first_stage else recipe.later_weight_decay
    is_sgd, groups = recipe.optimizer == "sgd", []
    for part, part_rate in (
        (network.encoder, encoder_rate),
        *((head, rate) for head in (network.head, network.near_miss_head) if head),
        (network.decoder, rate),
    ):
        for is_matrix in (True, False):
            weights = [weight for weight in part.parameters() if (weight.ndim > 1) == is_matrix]
            groups.append(
                {"params": weights, "lr": part_rate, "weight_decay": decay * (is_matrix or is_sgd)}
            )
    if is_sgd:
        return torch.optim.SGD(groups, rate, 0.9, fused=True)
    if recipe.optimizer == "muon":
        return Muon(groups, decay)
    return torch.optim.AdamW(groups, rate, (0.9, 0.99), fused=True, capturable=rate.is_cuda)
