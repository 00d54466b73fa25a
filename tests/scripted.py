"""Loading a script as the command line does."""

from oddsmith._scripts.choosing import Chooser
from oddsmith._scripts.loading import Loader
from oddsmith._scripts.reading import Reading


def load(path, function=None, *, once=None, result=None, given=None, **params):
    loader = Loader(path)
    reading = Chooser(loader, params).complete(Reading(function, once, result, given))
    settings = {name: values[0] for name, values in reading.settings.items()}
    return loader.load(reading, [settings | params])[0]
