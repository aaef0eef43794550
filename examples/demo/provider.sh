# shellcheck shell=bash disable=SC2034 # the scripts that source this use what it sets
# Finds a real model in the environment.  The first line that matches is used:
#
#   HARNESS_DEMO_URL    a Chat Completions URL, with HARNESS_DEMO_KEY if it needs a key
#   OPENAI_BASE_URL     the same, with OPENAI_API_KEY if it needs a key
#   OPENAI_API_KEY      OpenAI
#   ANTHROPIC_API_KEY   Anthropic, at ANTHROPIC_BASE_URL if that is set
#
# HARNESS_DEMO_MODEL names the model.  The first two lines need it.

# Sets api, url, model, and key_variable (the name of the key's variable, or empty).
# Fails if the environment names no provider.
find_provider() {
    model=${HARNESS_DEMO_MODEL:-}
    if [[ -n ${HARNESS_DEMO_URL:-} ]]; then
        api=openai_chat url=$HARNESS_DEMO_URL key_variable=${HARNESS_DEMO_KEY:+HARNESS_DEMO_KEY}
    elif [[ -n ${OPENAI_BASE_URL:-} ]]; then
        api=openai_chat url=$OPENAI_BASE_URL key_variable=${OPENAI_API_KEY:+OPENAI_API_KEY}
    elif [[ -n ${OPENAI_API_KEY:-} ]]; then
        api=openai_responses url=https://api.openai.com/v1 key_variable=OPENAI_API_KEY
        model=${model:-gpt-6-luna}
    elif [[ -n ${ANTHROPIC_API_KEY:-} ]]; then
        api=anthropic url=${ANTHROPIC_BASE_URL:-https://api.anthropic.com}/v1 key_variable=ANTHROPIC_API_KEY
        model=${model:-claude-haiku-5-5}
    else
        return 1
    fi
    [[ -n $model ]] || die "set HARNESS_DEMO_MODEL to a model that $url serves"
}
