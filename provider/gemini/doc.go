// Package gemini connects an agent to Google's Gemini models.
//
//	model := gemini.New("gemini-3.8-flash") // reads GEMINI_API_KEY
//
// [Vertex] reaches the same models on Vertex AI. The options, such as [provider.WithAPIKey], are in package provider.
package gemini
