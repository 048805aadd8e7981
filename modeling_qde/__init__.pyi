from .evaluation.cross_validation import cross_validate as cross_validate
from .evaluation.workflow import evaluate as evaluate
from .experiments.workflow import experiment as experiment
from .hub.dataset_export import export_dataset as export_dataset
from .hub.model_card import write_card as write_card
from .hub.publishing import push as push
from .model.configuration_qde import BertForQDEConfig as BertForQDEConfig
from .model.configuration_qde import MmBertForDifficultyWithPOSConfig as MmBertForDifficultyWithPOSConfig
from .model.errors import InputError as InputError
from .model.modeling_question import BertForQDE as BertForQDE
from .model.modeling_vocabulary import MmBertForDifficultyWithPOS as MmBertForDifficultyWithPOS
from .model.processing_qde import DifficultyProcessor as DifficultyProcessor
from .prediction import predict as predict
from .pretrained import load_model as load_model
from .pretrained.packaged.assembly import default_model_path as default_model_path
from .psychometrics import calibrate as calibrate
from .rating.workflow import rate as rate
from .training.adapt import adapt as adapt
from .training.difficulty_metric import METRIC_PATH as METRIC_PATH
from .training.pretrain import pretrain as pretrain
from .training.workflow import train as train
from .words import rank_words as rank_words

__version__: str
