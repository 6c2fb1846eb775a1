package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/uuid"
)

func TestNewID(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(newID))
	defer server.Close()
	response, err := http.Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	body, _ := io.ReadAll(response.Body)
	if _, err := uuid.ParseBytes(body); err != nil {
		t.Fatal(err)
	}
}
