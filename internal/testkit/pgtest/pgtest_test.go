package pgtest

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func TestEachDatabaseIsEmpty(t *testing.T) {
	for range 2 {
		conn, err := pgx.Connect(t.Context(), Database(t))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := conn.Exec(t.Context(), "CREATE TABLE once (id int)"); err != nil {
			t.Fatal(err)
		}
		conn.Close(t.Context())
		runtime.GC()
	}
	if os.Getenv("PGTEST_CHILD") != "" {
		fmt.Printf("folder=%s\n", sweeper.Args[len(sweeper.Args)-1])
	}
}

func TestFolderGoesWhenTheBinaryEnds(t *testing.T) {
	child := exec.Command(os.Args[0], "-test.run=TestEachDatabaseIsEmpty")
	child.Env = append(os.Environ(), "PGTEST_CHILD=1")
	output, err := child.Output()
	line, _, _ := strings.Cut(string(output), "\n")
	folder, named := strings.CutPrefix(line, "folder=")
	if err != nil || !named {
		t.Fatalf("child: %v\n%s", err, output)
	}
	deadline := time.After(25 * time.Second) // less than the sweeper waits for a server that does not stop
	for {
		if _, err := os.Stat(folder); os.IsNotExist(err) {
			return
		}
		select {
		case <-deadline:
			t.Fatalf("%s is still there", folder)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
