// Package ollama connects an agent to a model that runs in Ollama.
//
//	model := ollama.New("qwen3-coder", provider.WithWindow(32_768))
//
// Use this package for Ollama, and not package compat. Ollama's OpenAI-compatible API cannot set the size of the
// context window, and silently cuts a prompt that is too long.
package ollama
