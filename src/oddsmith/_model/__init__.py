"""A game as a Markov chain, MDP or stochastic game: plain data that solvers read."""
