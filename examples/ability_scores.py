"""What does "roll four dice and drop the lowest" give for a character's ability score?

    $ oddsmith odds examples/ability_scores.py:score
    score
    method        the general engine
    mean          12.2445988, exactly 15869/1296
    std dev       2.84684445
    median        12
    most likely   13

    result      chance
         3  1 in 1,296  ▎
         4      0.309%  █▏
         5      0.772%  ██▉
         6       1.62%  ██████▏
         7       2.93%  ███████████
         8       4.78%  ██████████████████
         9       7.02%  ██████████████████████████▌
        10       9.41%  ███████████████████████████████████▌
        11      11.42%  ███████████████████████████████████████████
        12      12.89%  ████████████████████████████████████████████████▌
        13      13.27%  ██████████████████████████████████████████████████
        14      12.35%  ██████████████████████████████████████████████▌
        15      10.11%  ██████████████████████████████████████▏
        16       7.25%  ███████████████████████████▍
        17       4.17%  ███████████████▊
        18       1.62%  ██████▏

And how often is the best of a character's six scores an 18?

    $ oddsmith odds examples/ability_scores.py:best_score --mean --chance "result == 18"
    best_score abilities=6
    method        the general engine
    mean          15.6618863, exactly 74211989636284125407/4738381338321616896
    result == 18  9.34% (0.0933678835), exactly 606876045137999/6499837226778624
"""


def score(rng):
    dice = [rng.randint(1, 6) for _ in range(4)]
    return sum(dice) - min(dice)


def best_score(rng, abilities=6):
    return max(score(rng) for _ in range(abilities))
