// Package provider defines how an agent talks to a model. A [Provider] takes a [Request] and returns a [Response], in a
// form that is the same for every vendor. The subpackages, such as anthropic and openai, implement it.
//
// The functions here wrap one provider in another, so you can combine them:
//
//	claude := provider.Retry(anthropic.New("claude-sonnet-5-5"), 2)
//	gpt := provider.Retry(openai.New("gpt-6.1-sol"), 2)
//	model := provider.Failover(claude, gpt)
//
// [Retry] repeats a call that failed for a passing reason. [Failover] moves on to another model. [Route] picks a model
// for each request, and [Cache] stores replies on disk.
//
// When a call fails, test the error with [errors.Is] against a [Fault] such as [ErrRateLimit].
//
// # Where vendors differ
//
//   - A PDF in the user's current request is an error for a vendor that takes none, and any other becomes a note. So
//     does an image for DeepSeek's text-only models.
//   - Temperature is not sent where it is refused: to OpenAI's reasoning models, to Claude 4.7 or later, and to any
//     Claude that thinks.
//   - Newer Claude models refuse their old reasoning after a compaction or a change of tools, so they are asked to drop
//     it.
//   - On the Responses API, a message that is marked as commentary is never the answer. After a reply with nothing
//     else, the model is asked to go on, twice at most.
//   - If an API cannot force the call that [Request].ToolChoice names, the prompt asks for it. A reply without it fails
//     with [ErrRefused].
//   - OpenAI, Azure, xAI, Claude 4.5 or later and Gemini 3 or later take an answer's schema beside tools. Most other
//     servers get it only in requests that allow no call. Its root must be an object, and for Claude no object may
//     allow extra properties.
//   - A reply may have 64 MB. A stream of nothing but keep-alives fails after five times the timeout. No redirect to
//     another host is followed.
package provider
