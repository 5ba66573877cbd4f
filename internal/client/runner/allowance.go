package runner

import (
	"encoding/json"
	"os"
	"time"

	"github.com/cairn/cairn/internal/client/clientstate"
)

const stateFolder = "reflection"

// spending is a person's tokens on one day, over all their projects. Only the holder of the runner's lock writes it.
type spending struct {
	Day    string `json:"day"`
	Tokens int    `json:"tokens"`
}

// SpentToday gives the tokens that count against today's cap.
func SpentToday(state clientstate.Dir) int {
	var spent spending
	data, _ := os.ReadFile(state.Path(stateFolder, "spent.json")) // With no file, nothing has been spent.
	if json.Unmarshal(data, &spent) != nil || spent.Day != today() {
		return 0
	}
	return spent.Tokens
}

func spend(state clientstate.Dir, tokens int) error {
	data, err := json.Marshal(spending{Day: today(), Tokens: SpentToday(state) + tokens})
	if err != nil {
		return err
	}
	return state.Write(data, stateFolder, "spent.json")
}

func today() string { return time.Now().Format(time.DateOnly) }
