import argparse

from ..pretrained import load_model
from ..pretrained.packaged import NEWEST
from ..pretrained.packaged.assembly import pack

parser = argparse.ArgumentParser(description="Make a trained model the package's default.")
parser.add_argument("model")
pack(load_model(parser.parse_args().model), NEWEST)
