// Package anthropic connects an agent to Claude, through Anthropic's Messages API.
//
//	model := anthropic.New("claude-sonnet-5-5") // reads ANTHROPIC_API_KEY
//
// [Bedrock] and [Vertex] reach the same models on Amazon's and Google's clouds. The options, such as
// [provider.WithAPIKey], are in package provider.
//
// Requests use version 2023-06-01 of the API. On Bedrock, a name that starts with "anthropic." goes to the
// bedrock-mantle endpoint. A cross-region name, which starts with "us.", "global." or the like, goes to
// bedrock-runtime.
package anthropic
