// Ring gossip on ns-3's bare scheduler: no nodes, devices or packets, and the fastest of its queues.
// Takes NODES HORIZON_MS TRIALS, and prints the number of events.

#include <ns3/nstime.h>
#include <ns3/object-factory.h>
#include <ns3/simulator.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

using ns3::Simulator;
using ns3::TimeStep;

static const uint64_t PERIOD_NS = 10'000'000;
static std::vector<uint32_t> largest;
static std::mt19937_64 rng;
static uint64_t events;

static void receive(uint32_t node, uint32_t number) {
    events++;
    largest[node] = std::max(largest[node], number);
}

static void tick(uint32_t node) {
    events++;
    const uint32_t count = largest.size();
    for (uint32_t neighbour : {(node + count - 1) % count, (node + 1) % count}) {
        if (rng() >= UINT64_MAX / 20) {
            const uint64_t latency = 1e6 + 2e6 * std::exponential_distribution<double>()(rng);
            Simulator::Schedule(TimeStep(latency), &receive, neighbour, largest[node]);
        }
    }
    Simulator::Schedule(TimeStep(PERIOD_NS), &tick, node);
}

int main(int, char** arguments) {
    const uint64_t nodes = atoll(arguments[1]), horizon_ms = atoll(arguments[2]), trials = atoll(arguments[3]);
    for (uint64_t trial = 1; trial <= trials; trial++) {
        rng.seed(trial);
        largest.resize(nodes);
        std::iota(largest.begin(), largest.end(), 0);
        Simulator::SetScheduler(ns3::ObjectFactory("ns3::PriorityQueueScheduler"));
        for (uint32_t node = 0; node < nodes; node++) {
            Simulator::Schedule(TimeStep(1 + rng() % PERIOD_NS), &tick, node);
        }
        Simulator::Stop(ns3::MilliSeconds(horizon_ms));
        Simulator::Run();
        // Emptying the queue at exit is not simulation.
        if (trial < trials) Simulator::Destroy();
    }
    printf("%lu\n", events);
    fflush(stdout);
    _Exit(0);
}
