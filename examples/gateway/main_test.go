package main

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
)

func Example() {
	handler, err := service("right")
	if err != nil {
		log.Fatal(err)
	}
	for _, token := range []string{"wrong", "right"} {
		request := httptest.NewRequest(http.MethodPost, "/agent/v1/chat/completions", strings.NewReader(`{"messages": [{"role": "user", "content": "Review."}]}`))
		request.Header.Set("Authorization", "Bearer "+token)
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, request)
		fmt.Println(reply.Code, strings.Contains(reply.Body.String(), "It looks fine."))
	}
	// Output:
	// 401 false
	// 200 true
}
