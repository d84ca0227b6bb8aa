"""Here rows lie across the lanes, as LLVM vectorises only long loops; BLAS does the products."""

import numpy as np

from ...contract import Counts, Doubles, Singles
from .._jit import helper, twin

_CHUNK, _CHECK_EVERY = 512, 10
f4 = np.float32


@helper
def _squash(values: Singles) -> None:
    for at in range(len(values)):
        z = values[at]
        z = z if z < f4(9.94) else f4(9.94)
        z = z if z > f4(-9.94) else f4(-9.94)
        s = z * z
        above = ((s + f4(1512)) * s + f4(277200)) * s + f4(8648640)
        values[at] = z * above / (((f4(56) * s + f4(25200)) * s + f4(1995840)) * s + f4(17297280))


@helper
def _add_gradient(
    x: Singles,
    targets: Singles,
    weights: Singles,
    own: Singles,
    with_error: bool,
    hidden: Singles,
    gradient: Singles,
) -> float:
    (units, n_rows), n_inputs = hidden.shape, x.shape[1]
    outputs = n_inputs * units
    np.dot(own[:outputs].reshape(n_inputs, units).T, x.T, hidden)
    _squash(hidden.reshape(-1))
    misses = np.dot(own[outputs : outputs + units], hidden)
    error, bias_gradient = 0.0, f4(0)
    for row in range(n_rows):
        logit = misses[row] + own[outputs + units]
        chance = f4(1) / (f4(1) + np.exp(min(-logit, f4(30))))
        if with_error:
            likelier = max(chance, f4(1) - chance)
            error += weights[row] * (max(logit, f4(0)) - logit * targets[row] - np.log(likelier))
        misses[row] = weights[row] * (chance - targets[row])
        bias_gradient += misses[row]
    gradient[outputs + units] += bias_gradient
    for unit in range(units):
        total, cells = f4(0), hidden[unit]
        for row in range(n_rows):
            pushed = misses[row] * cells[row]
            total += pushed
            cells[row] = misses[row] - pushed * cells[row]
        gradient[outputs + unit] += total
    term = np.dot(x.T, hidden.T).reshape(-1)
    for at in range(outputs):
        gradient[at] += term[at]
    return error


@twin
def train_nets(
    x: Singles,
    targets: Singles,
    weights: Singles,
    live: Singles,
    n_starts: int,
    rates: Singles,
    tolerance: float,
    first_iteration: int,
    last_iteration: int,
    work: Singles,
    parameters: Singles,
    means: Singles,
    squares: Singles,
    errors: Doubles,
    stopped_at: Counts,
    start: int,
    stop: int,
) -> None:
    units, outputs = len(live), x.shape[1] * len(live)
    gradient, cells = work[: parameters.shape[1]], np.empty(units * _CHUNK, np.float32)
    for net in range(start, stop):
        own, mean, square, column = parameters[net], means[net], squares[net], net // n_starts
        for iteration in range(first_iteration, last_iteration):
            if stopped_at[net] >= 0:
                break
            is_last = iteration == len(rates)
            checks = is_last or iteration % _CHECK_EVERY == 0
            gradient[:] = 0
            error = 0.0
            for row in range(0, len(x), _CHUNK):
                end = min(row + _CHUNK, len(x))
                hidden = cells[: units * (end - row)].reshape(units, end - row)
                error += _add_gradient(
                    x[row:end],
                    targets[column, row:end],
                    weights[column, row:end],
                    own,
                    checks,
                    hidden,
                    gradient,
                )
            if checks:
                if is_last or abs(error - errors[net]) < tolerance:
                    stopped_at[net] = iteration
                errors[net] = error
                if stopped_at[net] >= 0:
                    break
            output_weights = own[outputs:]
            for first in range(0, outputs, units):
                part = gradient[first : first + units]
                for unit in range(units):
                    part[unit] *= f4(0.5) * output_weights[unit]
            for unit in range(units):
                gradient[outputs + unit] *= live[unit]
            rate = rates[iteration]
            for at in range(len(own)):
                mean[at] = f4(0.9) * mean[at] + f4(0.1) * gradient[at]
                square[at] = f4(0.999) * square[at] + f4(0.001) * (
                    gradient[at] * gradient[at] + f4(1e-16)
                )
                own[at] -= rate * mean[at] / np.sqrt(square[at])
