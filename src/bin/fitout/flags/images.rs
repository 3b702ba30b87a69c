//! Flags that choose images.

use crate::load;
use crate::output::Failure;
use fitout::{ImageSearch, Options};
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
    /// Where to look for images [default: everywhere; for a Blueprint, what it says]
    #[arg(long, value_name = "WHERE")]
    image_search: Option<Search>,
    /// A field that holds an image, beside those that the search finds
    #[arg(long, value_name = "KIND:PATH")]
    image_path: Vec<String>,
    /// A reference or a field that is not to be taken for an image
    #[arg(long, value_name = "REF|KIND:PATH")]
    ignore_image: Vec<String>,
    /// Hot-fixes: the text of image-overrides, or a ConfigMap holding it; later files win, key by key
    #[arg(long, value_name = "FILE")]
    overrides: Vec<PathBuf>,
    /// Write each tag with the digest that this file, from `fitout lock`, has for it
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// Rewrite images under a prefix; the source * catches all others
    #[arg(long, value_name = "SOURCE=MIRROR", value_delimiter = ',', value_parser = pair)]
    mirror: Vec<String>,
    /// Fail on any image that no mirror or allowed registry covers
    #[arg(long)]
    disconnected: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Search {
    PodSpecs,
    Everywhere,
}

impl ImageFlags {
    pub fn apply(self, options: &mut Options) -> Result<(), Failure> {
        options.bind = self.bind;
        options.image_env = self.image_env;
        options.image_search = self.image_search.map(|search| match search {
            Search::PodSpecs => ImageSearch::PodSpecs,
            Search::Everywhere => ImageSearch::Everywhere,
        });
        options.image_path = self.image_path;
        options.ignore_image = self.ignore_image;
        options.mirror = self.mirror;
        options.disconnected = self.disconnected;
        options.images = self.images.as_deref().map(load::file).transpose()?;
        options.overrides = load::files(&self.overrides)?;
        options.lock = self.lock.as_deref().map(load::file).transpose()?;
        Ok(())
    }
}

fn pair(text: &str) -> Result<String, &'static str> {
    if text.contains('=') { Ok(text.into()) } else { Err("it has no `=`") }
}
