"""The constants of the `spheres` physics and the referee. Every engine reads them here."""

TOUCH = 0.002  # m; surfaces this near are touching, for the touch sensor and for a hit
SUDDEN_DEATH_GROWTH = 0.1  # m/s, at which that distance grows for a hit under sudden death
# A sphere that is this far into another or into the floor, as a share of the smaller radius, has
# sunk. The solver cannot always hold a tiny sphere up under one of thousands of times its mass,
# and a wedged one may creep into its neighbour.
SUNK = 0.5
STILL_SPEED = 0.02  # m/s; a relaxing body has settled once no sphere has been faster...
STILL_SECONDS = 0.3  # ...for this long

# The least inertia of a rotor, as a share of its body's mass times the square of its summed radii.
# A tiny sphere between huge ones would otherwise be lost in the mass matrix's rounding.
LIGHTEST_ROTOR = 1e-5
# The most that the energy guard may take from the joints' speed, a second. It is there to cancel
# the error of a step; unbounded, it would act as a brake on slow joints of a tumbling body.
GUARD_RATE = 10.0
# Radians that a joint may turn in a step; no motor is allowed so fast. A heavy body can crack a
# light limb like a whip, and past this the step would blow up, so the joints are braked instead.
LONGEST_TURN = 0.4

SLOTS = 68  # contacts a creature: two for each of 32 spheres, and four more
MARGIN = 0.01  # m; a pair this near, plus its travel, is given a slot before it touches
TRAVEL_STEPS = 1.5  # at the last step's speed
PUSH_OUT = 0.6  # share of a penetration that is undone in a step
PUSH_OUT_SPEED = 0.5  # m/s at most, since pushing out adds energy
SLOP = 2e-4  # m of penetration left alone, so that resting contacts stay closed
MIN_SWEEPS = 3  # for friction, which the tolerance does not watch
# A sliding contact's friction grows with its push, and may part the pair too. The push is damped so
# that together they overshoot by at most this factor. From 2 on, the sweeps would never settle.
MAX_OVERSHOOT = 1.25
# Wedged spheres cannot be pushed out. Trying would wind up their impulses step by step, drive them
# deeper, and fling them apart once the wedge slips. Impulses are measured here by the speed that
# they would give the creature, or the heavier of two.
WEDGED = 2.0  # m/s; pushing out fades as a contact's last impulse nears this
MAX_INHERITED = 10.0  # m/s; a step starts from no more of the last one's impulses

# A rough step is taken again in twice as many substeps. After a calm one, the next has half as
# many. Lengths here are shares of a radius.
MAX_SUBSTEPS = 16
ROUGH_BEND = 0.12  # a sphere strays this far from a straight path within one substep
CALM_BEND = ROUGH_BEND / 6  # a substep twice as long bends four times as far
SHALLOW = 0.1  # penetration up to this is calm
ROUGH_SINKING = 0.005  # the most that a step may add to that, or to the deepest before it

# Reflexes. A direction is v / sqrt(v . v + softness), so that it fades where v is short.
SWING_SOFTNESS = 0.003  # m^2
AHEAD_SOFTNESS = 0.003  # m^2, or m^2/s^2 for a heading
GROUNDED = 0.01  # m above the floor
SPIN_SCALE = 0.05  # s/rad
FIRST_REFLEX_NOISE = 32  # their streams of noise follow those of the sensors
BEHIND_BALL = 0.8  # m from the ball, away from the goal

SOFTEST_BLOW = 1.0  # m/s; spheres that close more slowly do no damage
ROOT_BLOW = 5.0  # times the damage, on a root
EVEN_SCORE = 50.0  # J; the sensor `lead` is the lead over this and all the damage so far

BOUNCE_SPEED = 0.5  # m/s; the ball does not bounce off a sphere that closes more slowly
BALL_SWEEPS = 8
BALL_STILL = 1e-4  # m/s, below which it stops
