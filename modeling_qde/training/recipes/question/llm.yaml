# A decoder language model, tuned with LoRA and read at the end of a prompt. Meant for a GPU; untried at this size.
encoder: Qwen/Qwen2.5-7B
lora_rank: 16
max_length: 512
token_pooling: last
features: true
epochs: 3
batch_size: 8
gradient_accumulation: 4
learning_rate: 2.0e-4
head_learning_rate: 5.0e-4
warmup_steps: 0.1
