use faultgap_settings::Problem;

/// The largest graph that may be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub nodes: u64,
    pub edges: u64,
}

impl Limits {
    /// Links are counted in 32 bits, and a file may list each edge in both directions.
    const CEILING: u64 = 1_000_000_000;

    pub(crate) fn check(self, nodes: u64, edges: u64) -> Result<(), Problem> {
        self.refuse_past(nodes, edges, "")
    }

    /// For a file that is only partly read.
    #[inline]
    pub(crate) fn check_so_far(self, nodes: u64, edges: u64) -> Result<(), Problem> {
        if nodes <= self.nodes && edges <= self.edges && nodes.max(edges) <= Self::CEILING {
            return Ok(());
        }
        self.refuse_past(nodes, edges, " or more")
    }

    fn refuse_past(self, nodes: u64, edges: u64, or_more: &str) -> Result<(), Problem> {
        for (what, count, limit) in [("nodes", nodes, self.nodes), ("edges", edges, self.edges)] {
            let limit = limit.min(Self::CEILING);
            if count > limit {
                let message = format!("{count}{or_more} {what} are past the limit of {limit}");
                return Err(Problem::new(message).hint(if count > Self::CEILING {
                    format!("no graph can have more than {} {what}", Self::CEILING)
                } else {
                    format!("use a smaller graph, or raise `limits.{what}`")
                }));
            }
        }
        Ok(())
    }
}
