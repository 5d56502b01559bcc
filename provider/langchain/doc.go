// Package langchain connects architect with langchaingo, in both directions.
//
// [New] turns a langchaingo model into a provider. [Tool] and [Retriever] turn its tools and retrievers into tools for
// an agent. [AgentTool] goes the other way, and lets a langchaingo agent hand a task to yours:
//
//	coder := langchain.AgentTool("coder", "Change the code as asked.", a)
//
// A langchaingo model streams its text, gets no reasoning back, and supports only what its client does. If the client
// damages the tool calls of a stream, the request is made again, and streaming stays off.
package langchain
