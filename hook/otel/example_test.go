package otel_test

import (
	"context"
	"fmt"
	"log"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/architect-sdk/architect"
	"github.com/architect-sdk/architect/hook/otel"
	"github.com/architect-sdk/architect/provider/providertest"
	"github.com/architect-sdk/architect/tool"
)

func Example() {
	recorder := tracetest.NewSpanRecorder() // a service would give its exporter
	traces := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))

	clock := tool.Func("clock", "Tells the time.", func(context.Context, struct{}) (string, error) { return "noon", nil })
	model := providertest.New(providertest.Call("clock", "{}"), providertest.Say("It is noon."))
	a, err := architect.New(model, architect.WithTools(clock), architect.WithHooks(otel.New(otel.WithTracerProvider(traces))))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := architect.Ask(context.Background(), a, "What time is it?"); err != nil {
		log.Fatal(err)
	}
	for _, span := range recorder.Ended() {
		fmt.Println(span.Name())
	}
	// Output:
	// chat scripted
	// execute_tool clock
	// chat scripted
	// invoke_agent
}
