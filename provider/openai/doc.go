// Package openai connects an agent to OpenAI's models, through the Responses API.
//
//	model := openai.New("gpt-6.1-sol") // reads OPENAI_API_KEY
//
// [Azure] reaches a deployment on Azure. For a server that has only the Chat Completions API, use package compat.
//
// Requests ask OpenAI not to store the conversation. The model's reasoning is kept in the session instead, in encrypted
// form.
package openai
