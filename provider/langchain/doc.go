// Package langchain connects architect with langchaingo, in both directions.
//
// [New] turns a langchaingo model into a provider. [Tool] and [Retriever] turn its tools and retrievers into tools for
// an agent. [AgentTool] goes the other way, and lets a langchaingo agent hand a task to yours:
//
//	coder := langchain.AgentTool("coder", "Change the code as asked.", a)
package langchain
