//! What a bottleneck means, and what to try next about it.

use super::format::shell;
use super::html::Next;
use crate::model::Bottleneck::{self, *};
use crate::scenario::{Key, Scenario, keys};
use crate::study::prediction::Prediction;

/// In a sentence, for a reader who has only its name.
pub fn meaning(bottleneck: Bottleneck) -> &'static str {
    match bottleneck {
        Link => "The link is full.",
        Pcie => "The NIC's PCIe slot is full, or PCIe into GPU memory.",
        Sender => "The sender's core is full.",
        OfferedLoad => "All that was offered was received.",
        TcpWindow => "The sender waits for a window or for its send buffer.",
        RxRing => "The ring runs empty, or its page pool is too small, although memory is free.",
        Memory => "Zero-copy memory runs out.",
        CompletionQueue => "io_uring's completion queue fills up.",
        SoftirqCpu => "A core that runs only softirq is full.",
        AppCpu => "A core that runs only the application is full.",
        SharedCpu => "A core that runs both softirq and the application is full.",
        Stall => "A flow stopped for good, in at least one replication.",
        MemoryBandwidth => "DMA waits for the memory channels.",
        Iommu => "DMA waits for the IOMMU.",
        WireLoss => "Packets are lost on the way to the NIC, and TCP backs off.",
        PortBuffer => "The NIC's port buffer overflows.",
        Clients => "The clients wait for responses before they send more.",
    }
}

/// `rxsim VERB` with these arguments, as a shell takes it.
pub fn command(verb: &str, arguments: &[String]) -> String {
    format!("rxsim {verb} {}", shell(arguments))
}

pub fn explain(text: &str, scenario: &Scenario) -> Next {
    Next { text: text.to_owned(), commands: vec![command("explain", &scenario.arguments())] }
}

/// For a page about the model's errors.
pub fn calibrate() -> Next {
    Next {
        text: "Fit the costs to your own host before you trust a figure for it.".to_owned(),
        commands: vec!["rxsim calibrate --help".to_owned()],
    }
}

/// A comparison with twice as much of `key`. `None` if a real host would refuse that.
fn doubling(text: &str, scenario: &Scenario, key: &'static Key) -> Option<Next> {
    let now = scenario.value(key);
    let twice = now.like(2.0 * now.number()?);
    let doubled = scenario.with_values(&[(key, twice.clone())]).ok()?;
    let with = vec!["--with".to_owned(), format!("{key}={twice}")];
    // udmabuf's limit can be raised, and a driver's cannot.
    (key == keys::memory::size || doubled.warnings().len() <= scenario.warnings().len()).then(
        || {
            let commands =
                vec![command("compare", &[scenario.arguments_with_ranges(), with].concat())];
            Next { text: text.to_owned(), commands }
        },
    )
}

pub fn after(prediction: &Prediction) -> Next {
    let scenario = &prediction.scenario;
    let double = |text, key| doubling(text, scenario, key);
    let rank = |text| Some(explain(text, scenario));
    let next = match prediction.bottleneck() {
        RxRing => double("Try twice the ring.", keys::nic::rx_ring),
        Memory => double("Try twice the memory.", keys::memory::size),
        CompletionQueue => double("Try twice the completion queue.", keys::app::cq_entries),
        Clients => double("Try more requests under way.", keys::traffic::depth),
        Sender => double("Send on more flows, and so more cores.", keys::traffic::flows),
        Stall => rank("Find the changes that end the stall."),
        Link | OfferedLoad => rank("The receiver keeps up. See which changes would save CPU."),
        SoftirqCpu | AppCpu | SharedCpu => rank("Rank the changes that take work off that core."),
        Pcie | TcpWindow | MemoryBandwidth | Iommu | WireLoss | PortBuffer => None,
    };
    next.unwrap_or_else(|| explain("Rank the changes that could help.", scenario))
}
