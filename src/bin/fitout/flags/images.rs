//! Flags that choose images.

use crate::load;
use crate::output::Failure;
use fitout::Options;
use std::path::PathBuf;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Images")]
pub struct ImageFlags {
    /// A catalogue: a map of names to images, a ConfigMap holding images.json, or image-references
    #[arg(long, value_name = "FILE")]
    images: Option<PathBuf>,
    /// Have a container run a catalogue entry
    #[arg(long, value_name = "CONTAINER=NAME", value_delimiter = ',', value_parser = pair)]
    bind: Vec<String>,
    /// Variables that hold images, beside RELATED_IMAGE_*
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    image_env: Vec<String>,
    /// Hot-fixes: the text of image-overrides, or a ConfigMap holding it; later files win, key by key
    #[arg(long, value_name = "FILE")]
    overrides: Vec<PathBuf>,
    /// Write each tag with the digest that this file, from `fitout lock`, has for it
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// Rewrite images under a prefix
    #[arg(long, value_name = "SOURCE=MIRROR", value_delimiter = ',', value_parser = pair)]
    mirror: Vec<String>,
    /// Fail on any image that no mirror or allowed registry covers
    #[arg(long)]
    disconnected: bool,
}

impl ImageFlags {
    pub fn apply(self, options: &mut Options) -> Result<(), Failure> {
        options.bind = self.bind;
        options.image_env = self.image_env;
        options.mirror = self.mirror;
        options.disconnected = self.disconnected;
        options.images = self.images.as_deref().map(load::file).transpose()?;
        let mut overrides = load::files(&self.overrides)?.into_iter();
        (options.overrides, options.later_overrides) = (overrides.next(), overrides.collect());
        options.lock = self.lock.as_deref().map(load::file).transpose()?;
        Ok(())
    }
}

fn pair(text: &str) -> Result<String, &'static str> {
    if text.contains('=') { Ok(text.into()) } else { Err("it has no `=`") }
}
