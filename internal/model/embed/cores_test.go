package embed

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestBackgroundWorkStepsAsideForQueries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cores{count: 3}
		var computing atomic.Int32
		step, stop := make(chan struct{}), make(chan struct{})
		for range c.count {
			go func() {
				c.acquire()
				defer c.release()
				for {
					computing.Add(1)
					select {
					case <-step:
					case <-stop:
						return
					}
					computing.Add(-1)
					c.yield()
				}
			}()
		}
		want := func(when string, count int32) {
			t.Helper()
			for range c.count {
				step <- struct{}{}
				synctest.Wait()
			}
			if got := computing.Load(); got != count {
				t.Errorf("%s, %d texts are computing, want %d", when, got, count)
			}
		}
		want("with no query", 3)
		c.beginQuery()
		c.endQuery()
		want("soon after a query", 2)
		for range c.count {
			c.beginQuery()
		}
		want("with a query on every core", 1)
		for range c.count {
			c.endQuery()
		}
		time.Sleep(reserveFor) // the bubble's clock
		want("long after", 3)
		close(stop)
	})
}
