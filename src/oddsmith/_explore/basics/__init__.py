"""What every part of the engine shares: signals, frozen constants and whose code is whose."""
