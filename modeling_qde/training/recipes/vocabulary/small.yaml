# A quick recipe: four layers of a small encoder, tuned, and a kernel head that reads the same one frozen.
# In a run this short, attention pooling helps and the POS task does not (docs/results.md).
encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
encoder_layers: 4
encoder_dropout: 0
lora_rank: 12
multi_task: false
token_pooling: attention
head_size: 256
features: true
readers: [encoder]
word_vectors: true
kernel_points: 2048
epochs: 1
learning_rate: 5.0e-4
head_learning_rate: 1.0e-3
