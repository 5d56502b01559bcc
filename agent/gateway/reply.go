package gateway

import (
	"net/http"

	"github.com/architect-sdk/architect/agent"
	"github.com/architect-sdk/architect/agent/internal/serving"
)

type completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitempty"`
}

type choice struct {
	Index        int      `json:"index"`
	Message      *message `json:"message,omitempty"`
	Delta        *message `json:"delta,omitempty"`
	FinishReason *string  `json:"finish_reason"`
	// StopReason is an addition to the protocol, whose finish reasons cannot tell the stops apart.
	StopReason agent.Stop `json:"stop_reason,omitempty"`
}

type message struct {
	Role    string `json:"role,omitempty"`
	Content string `json:"content"`
}

type usage struct {
	Input        int `json:"prompt_tokens"`
	Output       int `json:"completion_tokens"`
	Total        int `json:"total_tokens"`
	InputDetails struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	OutputDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

// usageOf adds up every model call of the run.
func usageOf(s *agent.Session) *usage {
	var u usage
	for _, row := range s.Spend() {
		u.Input += row.Usage.Input
		u.Output += row.Usage.Output
		u.InputDetails.Cached += row.Usage.CacheRead
		u.OutputDetails.Reasoning += row.Usage.Reasoning
	}
	u.Total = u.Input + u.Output
	return &u
}

type model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

type modelList struct {
	Object string  `json:"object"`
	Data   []model `json:"data"`
}

type health struct {
	Status string `json:"status"`
}

type errorReply struct {
	Error errorDetail `json:"error"`
}

type errorDetail struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    string  `json:"code"`
}

func errorOf(f *serving.Failure) errorReply {
	kind := "invalid_request_error"
	switch {
	case f.Status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case f.Status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return errorReply{errorDetail{Message: f.Message, Type: kind, Code: f.Code}}
}
