// Package gemini connects an agent to Google's Gemini models.
//
//	model := gemini.New("gemini-2.5-pro") // reads GEMINI_API_KEY
//
// [Vertex] reaches the same models on Vertex AI. The options, such as [provider.WithAPIKey], are in package provider.
package gemini
