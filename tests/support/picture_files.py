"""The parts of a decoded picture that tests compare."""

from texbridge.io.pictures import open_picture


def load_picture(source, alpha=None):
    picture = open_picture(source, alpha)
    return picture.pixels, picture.alpha


def read_picture(source):
    return open_picture(source).pixels
