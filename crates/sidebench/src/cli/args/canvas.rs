//! The flags of `canvas`.

use clap::Subcommand;

#[derive(Subcommand)]
pub(crate) enum Canvas {
    /// List the extensions and their open instances [default]
    List,
    /// Write a working extension to start from, in .agents/extensions
    New {
        name: String,
        /// Start from the task board, and not from the smallest one
        #[arg(long)]
        board: bool,
        /// Write it in Sidebench's home, for every workspace
        #[arg(long)]
        home: bool,
    },
    /// Start an extension, and show its canvases, actions and tools
    Describe { extension: String },
    /// Open a canvas, which the page shows as a tab
    Open {
        extension: String,
        /// Which of its canvases [default: the only one]
        #[arg(long)]
        canvas: Option<String>,
        /// As JSON
        #[arg(long)]
        input: Option<String>,
    },
    /// Call an action, and print its result
    Invoke {
        /// Its id or the start of that, or its extension's name
        instance: String,
        action: String,
        /// As JSON
        input: Option<String>,
    },
    /// Close an instance
    Close {
        /// Its id or the start of that, or its extension's name
        instance: String,
    },
    /// Start an extension again after a change to its code
    Reload { extension: String },
    /// Show what an extension has logged and printed
    Logs { extension: String },
    /// Give an agent a prompt that is waiting in `sidebench attention`
    Send {
        /// Its id or the start of that
        item: String,
        /// The start of a run's title or id
        #[arg(required_unless_present = "agent")]
        run: Option<String>,
        /// Launch this agent for it
        #[arg(long, conflicts_with = "run")]
        agent: Option<String>,
    },
    /// Have an instance's prompts go to a run without asking
    Link {
        /// Its id or the start of that, or its extension's name
        instance: String,
        /// The start of a run's title or id [default: none, so that they wait for you again]
        run: Option<String>,
    },
}
