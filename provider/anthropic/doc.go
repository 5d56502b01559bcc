// Package anthropic connects an agent to Claude, through Anthropic's Messages API.
//
//	model := anthropic.New("claude-sonnet-5-5") // reads ANTHROPIC_API_KEY
//
// [Bedrock] and [Vertex] reach the same models on Amazon's and Google's clouds. The options, such as
// [provider.WithAPIKey], are in package provider.
package anthropic
