import * as React from 'react';
import type { PolicySummary } from '../core/types.ts';
import { useT } from '../i18n.ts';
import { Message, ObjectName } from '../parts/names.tsx';
import { Part } from '../parts/Part.tsx';
import { Empty } from '../parts/states.tsx';

/** What a PodPolicy does to each workload that it selects. */
export function Workloads({ policy: { workloads } }: { policy: PolicySummary }): React.ReactElement {
  const t = useT();
  if (workloads.length === 0) return <Empty title={t('The PodPolicy selects no workload')} />;
  return (
    <Part title={t('Selected workloads')} items={workloads} searchIn={({ id, reason }) => `${id} ${reason}`}>
      {({ id, reason }) => (
        <>
          <ObjectName id={id} withNamespace />
          <div className="fitout-subtle">
            <Message text={reason} />
          </div>
        </>
      )}
    </Part>
  );
}
