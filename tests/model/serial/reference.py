"""The serial model in plain NumPy: one run, with the steps and symbols of docs/reference/model-serial.md.

It shares only the view of the scene and the random numbers with the compiled form.
"""

from types import SimpleNamespace

import numpy as np

from model.serial import noise as rows
from model.serial.runs import Trial

GATE, NEVER = 11, 1e9


def reference_run(stimulus, gaze_deg, model, seed, run):
    """The believed positions (ticks, targets, 2) and the objects that are named (targets,), by label."""
    trial = Trial.of(stimulus, model)
    view, dt, load = trial.view, trial.clock.dt, len(trial.targets)
    motion, last = (
        view.motion[..., : len(stimulus.is_target)].swapaxes(1, 2).reshape(len(trial.time_s), -1, 2, 2),
        len(trial.time_s) - 1,
    )
    group, lane = divmod(run, rows.GROUP_RUNS)
    noise = rows.draw(seed, range(group, group + 1), *view.visible.shape)
    luck = noise.luck[lane]
    vigilance = np.sqrt(-2 * np.log(1 - luck[rows.VIGILANCE])) * np.cos(2 * np.pi * luck[rows.VIGILANCE + 1])
    z = np.exp(model.vigilance_sd * vigilance) / model.skill
    lapse_tick = last * luck[rows.LAPSE] / model.lapse_rate if model.lapse_rate else np.inf

    # A state is [[x, y], [vx, vy]], and P is the covariance of each column.
    targets = [
        SimpleNamespace(
            index=i,
            label=i,
            object=m,
            grip=-np.log(1 - luck[rows.GRIP + m]),
            state=motion[0, m].astype(float),
            P=np.zeros((2, 2)),
            s2=motion[0, m, 1] @ motion[0, m, 1],
            waited=0,
            demand=0,
            risk=1e-3 * (luck[rows.GRIP + m] * 1e6 % 1),
            behind=False,
        )
        for i, m in enumerate(trial.targets)
    ]
    held, age = list(targets), np.full(motion.shape[1], 1e6)

    def normal(tick, side, row, count):
        return noise.table[noise.places[0, tick, side] + lane + rows.GROUP_RUNS * (row + np.arange(count))]

    def acuity(t):
        """Step 4: the eccentricity, the variances of a seen position and velocity, and d′."""
        E = np.linalg.norm(t.state[0] - gaze)
        sd = model.noise_sd_deg * (1 + 0.42 * E)
        blur = model.blur_s**2 + (model.curve_blur_s * view.turning[tick]) ** 2
        R = z**2 * np.array([sd**2 + blur * t.s2, model.velocity_weber**2 * (t.s2 + 0.5**2)])
        d = model.appearance_sensitivity / (load / 3) ** model.appearance_load_exponent / z / (1 + 0.42 * E)
        return E, R, d

    def mismatch(t, seen, R):
        """Step 5."""
        position, velocity = (((seen - t.state) ** 2).sum(axis=-1) / (np.diag(t.P) + R)).T
        return position + np.minimum(velocity, model.turn_cost)

    def with_look(t, cost, d, tick_and_side):
        if not view.unlikeness.size:
            return cost
        evidence = d * view.unlikeness[tick, :, t.index] + 2 * normal(
            *tick_and_side, rows.APPEARANCE, len(age)
        )
        return cost / (1 + cost / 20) + d * evidence

    def visit(t, side):
        E, R, d = acuity(t)
        t.behind = bool((t.behind or age[t.object] < 2) and age.min() < 2)
        if not t.behind:
            t.state[0] += model.drift * z * np.sqrt(t.P[0, 0]) * normal(tick, side, rows.DRIFT, 2)
        error = np.sqrt(R)[:, None] * normal(tick, side, rows.POSITION, 4).reshape(2, 2)
        cost = mismatch(t, objects + error, R)
        cost[t.behind & (age > t.waited + 1)] = NEVER
        cost = np.where(age < 2, NEVER, with_look(t, cost, d, (tick, side)))
        best, rival = cost.argsort(kind="stable")[:2]

        # Step 6: give way to a target that needs the object more.
        claims = [
            mismatch(other, objects[[best, rival]], R)
            for other in held
            if other is not t and not other.behind
        ]
        gives_way = any(cost[rival] - cost[best] < min(second, GATE) - first for first, second in claims)
        taken, waited_s, t.waited = rival if gives_way else best, t.waited * dt, 0

        if cost[taken] < (GATE if t.behind else NEVER):
            # Step 7: the Kalman update, with both position and velocity observed.
            K = t.P @ np.linalg.inv(t.P + np.diag(R))
            t.state, t.P = t.state + K @ (objects[taken] + error - t.state), t.P - K @ t.P
            t.object, t.behind = taken, False

            # Step 8: risk and demand.
            reach, apart = 0.2**2 * t.s2, ((objects[best, 0] - objects[rival, 0]) ** 2).sum()
            t.risk = reach / (reach + apart + 1e-6) * (cost[rival] < NEVER)
            t.s2 = objects[taken, 1] @ objects[taken, 1]
            r = np.linalg.norm(objects[age >= 2, 0] - objects[taken, 0], axis=1)
            crowd = (1 / (1 + (r / (0.5 * (E + 1))) ** 4)).sum() - 1
            speed = np.sqrt(t.s2)
            demand = 1 + model.crowding_cost * crowd + model.eccentricity_cost_per_deg * E
            demand *= speed / (speed + model.demanding_speed_deg_s)
            t.demand += (demand - t.demand) * waited_s / (waited_s + model.demand_memory_s)
        else:
            t.behind = True

        # Step 9: labels.
        zone = model.label_zone * (E + 1) * abs(normal(tick, side, rows.LABEL, 1)[0])
        near = [
            (np.linalg.norm(other.state[0] - t.state[0]), other.index) for other in held if other is not t
        ]
        if near and min(near)[0] < zone:
            other = targets[min(near)[1]]
            t.label, other.label = other.label, t.label

    believed_deg = np.full((last + 1, load, 2), np.nan)
    believed_deg[0] = motion[0, trial.targets, 0]
    for tick in range(1, last + 1):
        objects, gaze = motion[tick], gaze_deg[trial.gaze_frames[tick]]
        age = np.maximum((age + 1) * view.visible[tick], 2 * (tick == last))
        for t in held:
            # Step 1: predict.
            unattended = t.waited > 0 and not t.behind
            k = 1 / (1 + model.turning_gain * view.turning[tick] + model.fade_per_s * dt * unattended)
            fade, go = np.diag([1, k]), np.array([[1, dt], [0, 1]])
            t.state = go @ fade @ t.state
            t.P = go @ (fade @ t.P @ fade + np.diag([0, (1 - k**2) * (t.s2 / 2 + 0.5**2)])) @ go.T
            # Step 2: forget.
            t.demand -= (age.max() < 2) * t.demand * dt / (dt + model.demand_memory_s)
            t.grip -= z * model.forgetting_per_s2 * dt * max(t.waited * dt * t.demand - model.grace_s, 0)
            t.waited += 1
        held = [t for t in held if t.grip >= 0 and tick <= lapse_tick]

        # Step 3: each hemifield picks one target.
        for side, sign in enumerate((-1, 1) if age.max() >= 2 else ()):
            if own := [t for t in held if sign * (t.state[0, 0] - gaze[0]) >= 0 and t.waited]:
                visit(max(own, key=lambda t: t.waited * (1 + model.urgency * t.risk)), side)
        for t in held:
            believed_deg[tick, t.label] = t.state[0]

    named = np.full(load, -1)
    for t in held:
        _, R, d = acuity(t)
        cost = with_look(t, mismatch(t, objects, R) + GATE * (t.behind & (age > t.waited + 2)), d, (0, 0))
        cost[named[named >= 0]] = np.inf
        named[t.label] = cost.argmin()
    return believed_deg, named
