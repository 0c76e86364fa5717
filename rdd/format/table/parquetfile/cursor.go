package parquetfile

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
)

// A column that does not simply fit its field is spelled out as text, lists, maps and groups as JSON.
// Package field then converts or rejects it as it would the same value in any other format.

// cursor steps through the values of one column.
type cursor struct {
	leaf   leaf
	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	buffer [256]parquet.Value
	ahead  []parquet.Value
	err    error // once it is set, there are only nulls
}

// peek returns the next value, which lives until the one after it is peeked at.
func (c *cursor) peek() parquet.Value {
	for len(c.ahead) == 0 && c.err == nil {
		if c.reader == nil {
			parquet.Release(c.page)
			if c.page, c.err = c.pages.ReadPage(); c.err != nil {
				break
			}
			c.reader = c.page.Values()
		}
		n, err := c.reader.ReadValues(c.buffer[:])
		if c.ahead = c.buffer[:n]; errors.Is(err, io.EOF) {
			c.reader = nil
		} else {
			c.err = err
		}
	}
	if len(c.ahead) == 0 {
		return parquet.Value{}
	}
	return c.ahead[0]
}

func (c *cursor) take() parquet.Value {
	v := c.peek()
	if len(c.ahead) == 0 {
		c.err = cutShort(c.err)
		return v
	}
	c.ahead = c.ahead[1:]
	return v
}

func (c *cursor) close() error {
	parquet.Release(c.page)
	return c.pages.Close()
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("a column has fewer values than its row group has rows")
	}
	return err
}
