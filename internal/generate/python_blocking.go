package main

import (
	"os"
	"regexp"
)

// pythonBlockingClient makes the blocking client from the asyncio one, by taking out what waits.
func pythonBlockingClient() (string, error) {
	text, err := os.ReadFile(pythonPackage + "_async.py")
	if err != nil {
		return "", err
	}
	for _, rule := range [][2]string{
		{`\A""".*"""`, "\"\"\"The blocking client. Generated from _async.py by `make generate`: do not edit.\"\"\""},
		{`import asyncio\n`, ""},
		{`one project, for asyncio\.`, "one project. It is safe to share between threads."},
		{`asyncio\.to_thread\(([\w.]+)(?:, )?`, "$1("},
		{`\b(?:async|await) `, ""},
		{`\bAsync([A-Z])`, "$1"},
		{`\bawaiting\b`, "blocking"},
		{`__a(enter|exit)__`, "__${1}__"},
		{`\baclose\b`, "close"},
	} {
		text = regexp.MustCompile(rule[0]).ReplaceAll(text, []byte(rule[1]))
	}
	return string(text), nil
}
