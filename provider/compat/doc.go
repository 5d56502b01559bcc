// Package compat connects an agent to any server that has OpenAI's Chat Completions API, such as llama.cpp, vLLM or
// LiteLLM.
//
//	local := compat.New("qwen3-coder", provider.WithBaseURL("http://localhost:8080/v1"))
//
// [OpenRouter], [Groq], [DeepSeek], [Mistral], [XAI] and [Together] already know their vendor's address and the
// variable that holds its key. For OpenAI itself, use package openai.
package compat
