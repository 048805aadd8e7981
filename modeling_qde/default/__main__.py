import argparse

from ..pretrained import load_model
from ..pretrained.packaged.assembly import PACKED, pack

parser = argparse.ArgumentParser(description="Make a trained model the package's default.")
parser.add_argument("model")
pack(load_model(parser.parse_args().model), PACKED)
