"""What a script estimates, guessed from its syntax. A guess is tried before it is used."""
