// Package agentchain turns an agent into a langchaingo chain.
//
//	answer, err := chains.Run(ctx, agentchain.New(a), "fix the failing test")
//
// It is separate from package langchain because langchaingo's chains import several template engines, which would make
// every program larger.
package agentchain
