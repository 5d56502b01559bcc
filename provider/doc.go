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
package provider
