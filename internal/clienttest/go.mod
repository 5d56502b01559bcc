module github.com/architect-sdk/architect/internal/clienttest

go 1.26.0

require (
	github.com/architect-sdk/architect v0.0.0
	github.com/matryer/is v1.4.1
	github.com/openai/openai-go/v3 v3.105.0
)

require (
	github.com/coder/websocket v1.8.15 // indirect
	github.com/tidwall/gjson v1.20.1 // indirect
	github.com/tidwall/match v1.1.1 // indirect
	github.com/tidwall/pretty v1.2.1 // indirect
	github.com/tidwall/sjson v1.2.5 // indirect
)

replace github.com/architect-sdk/architect => ../..
