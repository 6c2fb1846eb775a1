package main

import (
	"fmt"
	"log"
	"net/http"

	"github.com/google/uuid"
)

func newID(response http.ResponseWriter, _ *http.Request) {
	fmt.Fprint(response, uuid.New())
}

func main() {
	log.Fatal(http.ListenAndServe("localhost:8080", http.HandlerFunc(newID)))
}
