"""The everyday questions, as they stand, against their independent answers.

`UNANSWERED` holds those whose states do not yet merge well enough to be solved. `SLOW` holds those
that are solved, but take more than about two seconds. Neither is run.
"""

import pytest
from everyday import card_questions, dice_questions

from oddsmith import odds

UNANSWERED = {"balanced_rack", "baccarat", "klondike_shows_an_ace", "law_of_the_third", "treize"}
SLOW = {"dealer_busts", "gloomhaven", "higher_or_lower", "the_beast_shows"}

QUESTIONS = [
    pytest.param(game, mean, id=game.__name__)
    for game, mean in (dice_questions.ANSWERS | card_questions.ANSWERS).items()
    if game.__name__ not in UNANSWERED | SLOW
]


@pytest.mark.parametrize(("game", "mean"), QUESTIONS)
def test_the_mean_is_exact(game, mean):
    assert odds(game, verify=False).mean() == mean
