package mcpserver

import (
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/architect-sdk/architect/agent/internal/serving"
)

// A rejection is JSON-RPC's reply to a message that was not taken. Its id is null if the message had none to read.
type rejection struct {
	Version string        `json:"jsonrpc"`
	ID      any           `json:"id"`
	Error   jsonrpc.Error `json:"error"`
}

func reject(code int64, why string) *rejection {
	return &rejection{Version: "2.0", Error: jsonrpc.Error{Code: code, Message: why}}
}

func decode(data []byte) (jsonrpc.Message, *rejection) {
	if len(data) > serving.MaxBody {
		return nil, reject(jsonrpc.CodeInvalidRequest, serving.TooLarge().Message)
	}
	if !json.Valid(data) {
		return nil, reject(jsonrpc.CodeParseError, "The message is not valid JSON.")
	}
	message, err := jsonrpc.DecodeMessage(data)
	if response, ok := message.(*jsonrpc.Response); err == nil && (!ok || response.Result != nil || response.Error != nil) {
		return message, nil
	}
	fault := reject(jsonrpc.CodeInvalidRequest, "The message is not a single JSON-RPC 2.0 request.")
	var sent struct{ ID any }
	_ = json.Unmarshal(data, &sent) // then it has no id
	if id, err := jsonrpc.MakeID(sent.ID); err == nil {
		fault.ID = id.Raw()
	}
	return nil, fault
}
