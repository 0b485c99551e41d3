"""Real transformers models with random weights, small enough to run in milliseconds."""

import pytest

torch = pytest.importorskip("torch", reason="install the hf extra to test local models")

import tokenizers
import transformers
from lm_eval.api.instance import Instance

END, START = 256, 257
CHAT = (
    "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
)
_SIZES = {
    "vocab_size": 258,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 4096,
    "initializer_range": 0.2,  # large, so that the context matters
    "bos_token_id": START,
    "eos_token_id": END,
    "pad_token_id": END,
}


def byte_tokenizer(chat_template=CHAT):
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    core = tokenizers.Tokenizer(tokenizers.models.BPE({c: i for i, c in enumerate(alphabet)}, []))
    core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = tokenizers.decoders.ByteLevel()
    core.add_special_tokens(["</s>", "<s>"])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="</s>", pad_token="</s>", chat_template=chat_template
    )


def tiny_model(kind="llama", seed=0, **config):
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(kind, **_SIZES | config)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def saved_model(folder, *, chat_template=CHAT, **options):
    """A model folder, as `pretrained=` takes it."""
    tiny_model(**options).save_pretrained(folder)
    byte_tokenizer(chat_template).save_pretrained(folder)
    return folder


def generations(prompts, **settings):
    settings = {"until": [], "max_gen_toks": 20, "do_sample": False} | settings
    return [Instance("generate_until", {}, (prompt, dict(settings)), 0) for prompt in prompts]


def likelihoods(prompts, endings=("A", "B", "对", "错", "a longer one")):
    return [Instance("loglikelihood", {}, (p, end), 0) for p in prompts for end in endings]
