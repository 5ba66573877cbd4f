package embed

import (
	"runtime"
	"sync"
	"time"
)

// reserveFor is how long after a query a core is kept free for the next. When
// every core computes, Go polls the network only each 10 ms, so a query would
// be late before it could ask anything to step aside.
const reserveFor = 3 * time.Second

// cores decides how many background texts may be encoded at once: one a core,
// less those that queries need. One always may, so queries cannot starve them.
type cores struct {
	count int

	mutex     sync.Mutex
	queries   int
	lastQuery time.Time
	running   int
	waiting   []chan struct{}
}

func (c *cores) beginQuery() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.queries++
}

func (c *cores) endQuery() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.queries--
	c.lastQuery = time.Now()
}

// acquire waits for a core. The wait is at most the texts ahead in the queue.
func (c *cores) acquire() {
	turn := make(chan struct{})
	c.mutex.Lock()
	c.waiting = append(c.waiting, turn)
	c.admit()
	c.mutex.Unlock()
	<-turn
}

func (c *cores) release() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.running--
	c.admit()
}

// yield lets other goroutines run, and gives up the core if queries need it.
func (c *cores) yield() {
	c.mutex.Lock()
	if c.running <= c.allowed() {
		c.admit()
		c.mutex.Unlock()
		runtime.Gosched()
		return
	}
	c.running--
	c.mutex.Unlock()
	c.acquire()
}

func (c *cores) admit() {
	for len(c.waiting) > 0 && c.running < c.allowed() {
		close(c.waiting[0])
		c.waiting = c.waiting[1:]
		c.running++
	}
}

func (c *cores) allowed() int {
	reserved := c.queries
	if reserved == 0 && time.Since(c.lastQuery) < reserveFor {
		reserved = 1
	}
	return max(1, c.count-reserved)
}
