"""Football, one against one: the first goal wins."""

from typing import Any

from jaxgene.games.ball import Ball
from jaxgene.games.game import MAX_FITNESS, End, Game

BALL = Ball(pitch_length=6, pitch_width=4, goal_width=3)


def winner(end: End) -> Any:
    return end.scored


def score(end: End) -> Any:
    """A goal gives three quarters or more, and the sooner the more. Otherwise up to a fifth is for
    reaching the ball, and three tenths for how far it ended towards the goal."""
    xp = end.xp
    soon = 1 - xp.minimum(end.seconds / end.fight_seconds, 1) / 4
    reached = 1 - xp.clip(end.ball_closest, 0, 1)
    upfield = -xp.sign(end.first_root[..., 0]) * end.ball[..., 0] / BALL.pitch_length + 0.5
    tried = 0.2 * reached + 0.3 * xp.clip(upfield, 0, 1)
    return MAX_FITNESS * xp.where(
        end.scored, xp.where(end.consolation, soon, 1), tried * end.consolation
    )


FOOTBALL = Game(
    "football",
    score,
    winner=winner,
    ball=BALL,
    centre=False,
    wins="The first to put the ball into the other's goal wins.",
)
