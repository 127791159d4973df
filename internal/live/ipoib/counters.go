package ipoib

import "fmt"

type counter uint8

const (
	txPackets counter = iota
	txBytes
	txDropped
	txErrors
	txStopped
	txInterrupts
	txConnected
	txChecksumOffloaded
	txChecksumSoftware
	txChecksumBypassed
	txTSOPackets
	txTSOSegments
	txSoftwareSegmented
	txTooBig
	txFragments
	txDiscovery
	rxPackets
	rxBytes
	rxDropped
	rxErrors
	rxInterrupts
	rxChecksumGood
	rxChecksumBad
	rxChecksumNone
	rxChecksumBypassed
	rxBypassRefused
	rxLROAggregated
	rxLROFlushed
	rxRebalanced
	rxDiscovery
	neighbourFailures
	groupFailures
	connects
	accepts
	rejects
	connectFailures
	connectionsLost
	keepAliveProbes
	keepAliveFailures
	rxDelivered // listed only for each queue
	numCounters
)

var counterNames = [rxDelivered]string{
	txPackets: "tx_packets", txBytes: "tx_bytes", txDropped: "tx_dropped", txErrors: "tx_errors",
	txStopped: "tx_queue_stopped", txInterrupts: "tx_interrupts", txConnected: "tx_cm_packets",
	txChecksumOffloaded: "tx_csum_offload", txChecksumSoftware: "tx_csum_software", txChecksumBypassed: "tx_csum_bypassed",
	txTSOPackets: "tx_tso_packets", txTSOSegments: "tx_tso_segments", txSoftwareSegmented: "tx_gso_packets",
	txTooBig: "tx_too_big", txFragments: "tx_fragments", txDiscovery: "tx_discovery",

	rxPackets: "rx_packets", rxBytes: "rx_bytes", rxDropped: "rx_dropped", rxErrors: "rx_errors", rxInterrupts: "rx_interrupts",
	rxChecksumGood: "rx_csum_good", rxChecksumBad: "rx_csum_bad", rxChecksumNone: "rx_csum_none",
	rxChecksumBypassed: "rx_csum_bypassed", rxBypassRefused: "rx_csum_bypass_refused",
	rxLROAggregated: "rx_lro_aggregated", rxLROFlushed: "rx_lro_flushed", rxRebalanced: "rx_buckets_moved", rxDiscovery: "rx_discovery",

	neighbourFailures: "neighbour_failures", groupFailures: "multicast_failures",
	connects: "cm_connects", accepts: "cm_accepts", rejects: "cm_rejects", connectFailures: "cm_failures", connectionsLost: "cm_lost",
	keepAliveProbes: "cm_keep_alive_probes", keepAliveFailures: "cm_keep_alive_failures",
}

type stats [numCounters]uint64

func (s *stats) add(other *stats) {
	for c, n := range other {
		s[c] += n
	}
}

// A Counter is a line of what ethtool -S would print.
type Counter struct {
	Name  string
	Value uint64
}

// Counters gives the totals since Open, and then those of each receive queue. Poll's deliver must not call it.
func (i *Interface) Counters() []Counter {
	total := i.stats
	var all, queues []Counter
	for queue, w := range i.workers {
		own := w.counted()
		total.add(&own)
		queues = append(queues, Counter{fmt.Sprintf("rx%d_packets", queue), own[rxDelivered]}, Counter{fmt.Sprintf("rx%d_interrupts", queue), own[rxInterrupts]})
	}
	for c, name := range counterNames {
		all = append(all, Counter{name, total[c]})
	}
	return append(all, queues...)
}
