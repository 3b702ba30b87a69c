// Links to pages that not every user may open.

import * as React from 'react';
import { BLUEPRINT, configurationPath } from '../cluster/models.ts';
import { LIST_BLUEPRINTS, useMay } from '../cluster/rights.ts';
import { Link, ResourceLink } from '../console.ts';

const MayListBlueprints = React.createContext(false);

/** Asks once, for all the links inside it. */
export function LinkRights({ children }: React.PropsWithChildren<unknown>): React.ReactElement {
  return <MayListBlueprints.Provider value={useMay(LIST_BLUEPRINTS)}>{children}</MayListBlueprints.Provider>;
}

/** The console leaves a gap after a link that is inline. */
export function InlineLink(props: React.ComponentProps<typeof ResourceLink>): React.ReactElement {
  return <ResourceLink {...props} inline className="fitout-link" />;
}

export function BlueprintLink({ name }: { name: string }): React.ReactElement {
  return <InlineLink groupVersionKind={BLUEPRINT} name={name} linkTo={React.useContext(MayListBlueprints)} />;
}

export function ConfigurationLink({
  blueprint,
  children,
}: React.PropsWithChildren<{ blueprint: string }>): React.ReactElement | null {
  return React.useContext(MayListBlueprints) ? <Link to={configurationPath(blueprint)}>{children}</Link> : null;
}
